"""The English word lists of the coreference rules, in lowercase."""

from ..names.lexicon import (
    FEMALE_NAMES,
    FEMALE_TITLES,
    MALE_NAMES,
    MALE_TITLES,
    OCCUPATIONS,
    RELATIVES,
    TITLES,
    create_set,
)

PERSON, ORGANIZATION, LOCATION, WORK, UNKNOWN = "person", "organization", "location", "work", ""
MALE, FEMALE = "male", "female"

PRONOUN_GENDERS = dict.fromkeys(("he", "him", "his"), MALE) | dict.fromkeys(("she", "her"), FEMALE)
POSSESSIVE_PRONOUNS = create_set("his her its their our")
ARTICLES = create_set("a an the")
DETERMINERS = ARTICLES | POSSESSIVE_PRONOUNS | create_set("this that one another my your")
PREPOSITIONS = create_set(
    """
    about across after against along alongside among around as at before behind between beyond by
    despite during following for from in inside into like near of on outside over since through
    throughout to under unlike until upon with within without
    """
)
CONJUNCTIONS = create_set(
    "and but or that when while where which who whom whose because although though if so than"
)
ADVERBS = create_set(
    """
    also now later then still first once never not currently previously formerly originally
    subsequently eventually recently initially soon today together both
    """
)
AUXILIARIES = create_set(
    "is was are were has have had will would can could may might must should does did"
)
SPEECH_VERBS = create_set("said says told added adds explained explains")
# Other finite verbs are recognized by the suffix "ed".
VERBS = (
    AUXILIARIES
    | SPEECH_VERBS
    | create_set(
        """
        became began bought brought built came chose drew drove fell felt found gave got grew held
        kept knew led left lost made met paid put quit ran read rose sang sat saw sent set sold
        spent spoke stood taught thought took went won wrote becomes begins believes builds chairs
        comes continues designs develops divides employs expects goes heads holds includes joins
        keeps leads lies lives maintains makes manages manufactures offers operates owns plans
        plays produces provides publishes remains resides runs sells serves sits specialises
        specializes spends stands studies supplies takes teaches thinks wants works writes live
        """
    )
)

# The verbs that indicate the type of their subject, or of their object
PERSON_VERBS = create_set(
    """
    born died married lives lived resides studied graduated grew attended teaches taught retired
    educated wrote enrolled
    """
)
ORGANIZATION_VERBS = create_set(
    "headquartered employs makes sells manufactures supplies develops provides operates"
)
FOUNDING_VERBS = create_set(
    "founded co-founded cofounded established launched started incorporated formed"
)
EMPLOYMENT_VERBS = create_set(
    """
    work works worked working employed teaches taught teaching studied studies studying trained
    enrolled interned lectures lectured
    """
)
RESIDENCE_VERBS = create_set(
    "live lives lived living born raised based headquartered located settled resides died up"
)

FOUNDER_NOUNS = create_set("founder co-founder cofounder founders co-founders")
ROLES = FOUNDER_NOUNS | create_set(
    """
    ceo cfo cto coo executive officer director
    chairman chairwoman chair spokesman spokeswoman spokesperson treasurer counsel
    """
)
POSITIONS = ROLES | create_set("president head manager secretary partner lead chief principal")
_MALE_NOUNS = MALE_TITLES | create_set(
    """
    man boy father son brother husband widower uncle nephew grandfather grandson spokesman
    businessman king prince lord
    """
)
_FEMALE_NOUNS = FEMALE_TITLES | create_set(
    """
    woman girl mother daughter sister wife widow aunt niece grandmother granddaughter spokeswoman
    chairwoman businesswoman actress queen princess lady
    """
)
NOUN_GENDERS = dict.fromkeys(_MALE_NOUNS, MALE) | dict.fromkeys(_FEMALE_NOUNS, FEMALE)
# These describe any company. Any other noun of an organization must match its name or description.
COMPANY_NOUNS = create_set(
    """
    company firm business startup start-up corporation enterprise maker manufacturer producer
    supplier retailer developer operator provider cooperative co-operative venture conglomerate
    carmaker chipmaker drugmaker insurer lender brand outfit
    """
)
ORGANIZATION_NOUNS = create_set("organization organisation institution group")
# These describe a person or a company.
AGENT_NOUNS = create_set("publisher investor developer producer designer builder brewer employer")
# These describe a person without having been mentioned, unlike the participants of an event.
PROFESSIONS = OCCUPATIONS | create_set(
    """
    author novelist writer poet engineer chemist physicist scientist economist architect artist
    actor actress singer journalist researcher historian botanist chef designer musician painter
    entrepreneur businessman businesswoman professor native resident graduate veteran
    """
)
DEGREES = create_set("ba bsc beng ma msc meng mba mfa mphil md llb llm phd dphil diploma doctorate")
COUPLE_NOUNS = create_set("couple pair duo two sisters brothers siblings")
_NOUNS = {
    PERSON: TITLES
    | OCCUPATIONS
    | RELATIVES
    | POSITIONS
    | frozenset(NOUN_GENDERS)
    | create_set(
        """
        friend colleague neighbour neighbor official resident native graduate player winner laureate
        leader scholar expert specialist apprentice intern associate fellow successor predecessor
        mentor assistant witness victim suspect defendant prosecutor solicitor driver worker
        employee veteran child
        """
    ),
    ORGANIZATION: COMPANY_NOUNS
    | ORGANIZATION_NOUNS
    | create_set(
        """
        academy agency alliance airline authority collective project association bakery band bank
        brewery center centre chain charity clinic club college conservatory consultancy council
        distillery federation foundation fund gallery hospital institute lab label laboratory
        library magazine museum network newspaper non-profit nonprofit observatory orchestra party
        polytechnic practice press school society studio subsidiary team theater theatre troupe
        trust union university utility winery workshop
        """
    ),
    LOCATION: create_set(
        "town city village island borough municipality suburb county province district capital"
    ),
    WORK: create_set(
        """
        book novel memoir novella collection monograph textbook biography autobiography essay poem
        play paper thesis film album song opera series
        """
    ),
}
NOUN_TYPES = {noun: type_ for type_, nouns in _NOUNS.items() for noun in nouns}
# A description with one of these introduces another entity.
CONTRASTIVE_MODIFIERS = create_set(
    """
    other new rival parent sister former old first second third next last previous only largest
    biggest best oldest leading local national central federal whole most entire combined merged
    holding target
    """
)
SECTION_WORDS = create_set(
    """
    about achievements activities analysis and appendix awards background board biography career
    company conclusion conclusions contact contents culture current demographics description details
    early economy executive facts family findings further geography glance growth highlights history
    honors honours information introduction key later leadership legacy life links senior junior
    management meet methods quarter review milestones mission next notable note notes operations our
    overview people personal products professional profile quick reading reception recommendations
    references report research results selected services skills staff steps story summary team
    timeline us values work years january february march april may june july august september
    october november december
    """
)
# The headings of sections that describe other entities than the text's topic
OTHER_ENTITY_SECTIONS = (
    RELATIVES
    | {"see also", "further reading", "external links"}
    | create_set(
        """
        subsidiaries competitors customers clients suppliers investors acquisitions references
        sources testimonials
        """
    )
)

GIVEN_NAME_GENDERS = dict.fromkeys(MALE_NAMES, MALE) | dict.fromkeys(FEMALE_NAMES, FEMALE)

# The subject's type and the predicate that each key of a field, column or list stands for
_FIELDS = {
    (PERSON, "was born in"): "born, birthplace, place of birth, birth place",
    (PERSON, "died in"): "died, place of death",
    (PERSON, "lives in"): "residence, lives, lives in, resides, home, current residence",
    (PERSON, "studied at"): "education, educated, alma mater, studied, degrees",
    (PERSON, "works for"): "employer, employers, current employer, affiliation, works at",
    (
        PERSON,
        "worked for",
    ): "experience, employment, previous employer, previous employers",
    (PERSON, "is"): "role, current role, position, current position, occupation, job title",
    (PERSON, "is married to"): "spouse",
    (PERSON, "wrote"): "books, novels, works, publications, bibliography, notable work",
    (ORGANIZATION, "is headquartered in"): "headquarters, head office, hq, registered office",
    (ORGANIZATION, "was founded in"): "founded, established",
    (ORGANIZATION, "was founded by"): "founder, founders, co-founders, founder ( s ), founded by",
    (ORGANIZATION, "is owned by"): "owner, parent, parent company",
    (WORK, "was written by"): "author, authors, written by",
    (UNKNOWN, "is based in"): "location, based, based in",
}
FIELDS = {key: field for field, keys in _FIELDS.items() for key in keys.split(", ")}
FIELD_MODIFIERS = create_set("selected notable major published work professional")
STAFF_KEYS = create_set("leadership management team staff people executives officers")

# The verbs that can start a sentence without a subject
PASSIVE_VERBS = create_set(
    """
    born raised educated based located situated headquartered employed appointed elected named
    awarded promoted owned written living working studying
    """
)
ACTIVE_VERBS = (
    (PERSON_VERBS - PASSIVE_VERBS)
    | FOUNDING_VERBS
    | create_set(
        """
        works worked joined moved relocated settled served led leads runs ran heads headed earned
        received completed holds trained spent became published authored co-authored co-wrote set
        created opened acquired studies employs operates
        """
    )
)

_PRONOUNS = frozenset(PRONOUN_GENDERS) | create_set("it its they them their")


def is_anaphor(text: str) -> bool:
    """Return whether `text` is a pronoun, or a description such as "the company"."""
    determiner, _, noun = text.rpartition(" ")
    if noun.lower() in _PRONOUNS:
        return not determiner and not noun.isupper()
    return NOUN_TYPES.get(noun) == ORGANIZATION and determiner.lower() in ("", "the", "this")
