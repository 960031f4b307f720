"""The word lists of the resolution rules, in lowercase. They are English, except `LEGAL_FORMS`."""

from collections.abc import Sequence
from itertools import pairwise


def create_set(words: str) -> frozenset[str]:
    """Return the whitespace-separated `words`."""
    return frozenset(words.split())


# Each spelling without periods, with its canonical form
LEGAL_FORMS = {
    form: form
    for form in create_set(
        "inc ltd corp co llc llp lp plc pvt pty pte gmbh ag kg sa sas sarl srl bv nv ab oy oyj asa"
        " as aps kk lda ltda"
    )
} | {"incorporated": "inc", "limited": "ltd", "corporation": "corp", "company": "co"}

MALE_TITLES = create_set("mr sir herr monsieur señor")
FEMALE_TITLES = create_set("mrs ms miss dame frau madame mme señora")
ABBREVIATED_TITLES = create_set("mr mrs ms mx dr prof rev capt col gen lt sgt sen rep gov hon")
# These indicate a person by themselves.
HONORIFICS = MALE_TITLES | FEMALE_TITLES | ABBREVIATED_TITLES | {"professor"}
# These also start other names, such as "General Motors".
TITLES = HONORIFICS | create_set(
    """
    president chairman chairwoman chair ceo cfo cto coo chief executive officer director manager
    founder co-founder minister prime vice deputy secretary senator governor mayor chancellor
    ambassador councillor judge justice general colonel captain lieutenant sergeant admiral
    commander detective inspector doctor reverend bishop coach spokesman spokeswoman author
    novelist writer poet engineer chemist physicist scientist economist analyst architect artist
    actor actress singer lawyer attorney editor journalist researcher historian biologist
    botanist geologist owner farmer teacher nurse surgeon chef designer musician painter
    entrepreneur businessman businesswoman investor activist student
    """
)
# Some of these are also surnames, so they are titles only before a name of several words.
OCCUPATIONS = create_set(
    """
    accountant advocate agronomist anthropologist archaeologist archivist astronaut astronomer
    athlete auditor baker banker barrister beekeeper biochemist blacksmith boxer brewer broadcaster
    builder butcher carpenter cartographer cartoonist cellist ceramicist choreographer columnist
    comedian composer conductor conservationist consultant critic curator cyclist dancer defender
    dentist developer diplomat drummer ecologist educator electrician explorer filmmaker financier
    firefighter fisherman florist footballer gardener geneticist geographer goalkeeper goldsmith
    guitarist illustrator industrialist inventor jeweler jeweller lecturer librarian linguist
    luthier mathematician mechanic merchant midfielder midwife naturalist neuroscientist
    oceanographer pharmacist philanthropist philosopher photographer physician pianist pilot
    playwright politician potter presenter producer programmer psychiatrist psychologist publisher
    reporter restaurateur sailor screenwriter sculptor sociologist soldier songwriter soprano
    statistician striker swimmer tailor technician tenor translator veterinarian violinist
    watchmaker weaver winemaker zoologist
    """
)
_OCCUPATION_SUFFIXES = (
    *("logist", "icist", "onomist", "chemist", "therapist", "scientist", "urgist", "ician"),
    *("grapher", "maker", "keeper", "builder", "grower", "writer", "worker", "woman"),
)
NATIONALITIES = create_set(
    """
    afghan african albanian algerian american argentine argentinian armenian asian australian
    austrian bangladeshi basque belgian bolivian bosnian brazilian briton british bulgarian
    cambodian cameroonian canadian catalan chilean chinese colombian congolese croatian cuban czech
    dane danish dutch dutchman ecuadorian egyptian english englishman estonian ethiopian european
    filipino finnish french frenchman georgian german ghanaian greek haitian hungarian icelandic
    indian indonesian iranian iraqi irish irishman israeli italian jamaican japanese jordanian
    kenyan korean latvian lebanese lithuanian malaysian mexican mongolian moroccan nepali nigerian
    norwegian pakistani palestinian peruvian polish portuguese romanian russian rwandan saudi
    scottish senegalese serbian singaporean slovak slovenian somali spaniard spanish sudanese swede
    swedish swiss syrian taiwanese tanzanian thai tunisian turkish ugandan ukrainian uruguayan
    venezuelan vietnamese welsh zambian zimbabwean
    """
)
# Common given names
MALE_NAMES = create_set(
    """
    aaron adam ahmed alan albert alexander ali anders andrew anthony anton antonio arjun arthur ben
    benjamin bob brian bruno carl carlos charles christian christopher daniel david diego dmitri
    edward emeka eric erik felix francisco frank gabriel gary george giovanni hans harold harry
    hassan henrik henry hiroshi hugo ian ibrahim ivan jack jacob james javier johan john jonas
    jonathan jorge jose josé joseph juan julian karl kenji kevin kofi kwame lars leo liam louis luca
    lucas luis marco marcus mark martin mateo matthew matthias michael miguel mohammed muhammad
    nicholas nikolai oliver omar oscar owen pablo patrick paul pedro peter philip pierre piotr
    rafael rahul rajesh ravi richard robert samuel sean sebastian sergei simon stefan stephen steven
    thomas tobias tom tomas tomás tomasz victor viktor vikram walter william yusuf
    """
)
FEMALE_NAMES = create_set(
    """
    agnes aisha alice amara amelia amina amy ana ann anna anne astrid barbara beatriz camille carmen
    caroline catherine charlotte chloe claire clara diana elena eleanor elizabeth ellen emily emma
    esther eva fatima fiona freya grace greta hana hannah heather helen helena ida ines inês ingrid
    irene isabel isabella jane jennifer jessica joan judith julia karen karin katherine laura leila
    lena linda lisa louise lucia lucy margaret maria maría marie marta martha mary maya mei miriam
    monica nadia naomi natalia ngozi nina nora olga olivia patricia priya rachel rebecca rosa ruth
    sara sarah sofia sophie susan teresa victoria yuki zainab zoe
    """
)
RELATIVES = create_set(
    """
    father mother son daughter brother sister husband wife widow widower uncle aunt nephew niece
    cousin grandfather grandmother grandson granddaughter
    """
)
GENERATION_SUFFIXES = create_set("jr sr ii iii iv")
NAME_PARTICLES = create_set("de del della der den di da dos du la le van von ten ter bin ibn al")
PERSONAL_PRONOUNS = create_set("i he she him her his")

# Words that are capitalized without being part of the name that follows
NON_NAME_WORDS = create_set(
    """
    a an the this that these those some all both each every no not only even also and but or nor
    so yet if as when while whereas where why how what who whom whose which although though
    because since until unless once after before during in on at by for from to of with without
    about under over between among against despite like unlike near through via per i he she it
    we you they his her its our your their my is was are were has have had did does can could
    would should however meanwhile moreover nevertheless instead therefore thus then now later
    earlier today yesterday tomorrow recently previously currently finally eventually initially
    originally subsequently afterwards still soon there here perhaps last next former late dear
    hello hi thanks ask meet contact see says said born monday tuesday wednesday thursday friday
    nobody someone somebody anyone everyone many most few several others
    saturday sunday january february march july september october november december
    """
)
COMPANY_WORDS = create_set(
    """
    group holdings systems technologies technology industries enterprises international partners
    associates solutions services labs laboratories analytics software electronics motors motor
    energy power capital ventures pharmaceuticals medical logistics freight airlines airways
    communications media networks robotics foods brands works collective insurance assurance
    engineering consulting manufacturing bank instruments optics shipping diagnostics aerospace
    securities biosciences therapeutics chemicals materials semiconductor textiles brewing
    """
)
INSTITUTION_WORDS = create_set(
    """
    university college institute school academy conservatory polytechnic foundation association
    society union council committee commission agency authority department ministry office bureau
    board organization organisation federation league party club trust fund centre center museum
    library hospital alliance church court army navy press records studios times news
    """
)
ORGANIZATION_WORDS = COMPANY_WORDS | INSTITUTION_WORDS
# A company's name with one of these is usually that of a regional subsidiary.
REGION_WORDS = create_set(
    """
    uk us usa america americas europe emea asia pacific africa australia brasil brazil canada china
    deutschland france germany india ireland italia italy japan korea mexico singapore spain
    """
)
# Words of the names of locations, works and events, which are not named by a part of their name
OTHER_NAME_WORDS = create_set(
    """
    north south east west northern southern eastern western central new old upper lower greater
    great united san santa saint st los las fort port mount lake river sea ocean bay gulf cape
    island islands valley mountains city town county state states province district region
    republic kingdom empire street road avenue square park bridge tower castle palace house hotel
    airport station stadium theatre theater prize award awards medal cup championship games
    festival war battle act treaty project program programme show series family brothers national
    """
)


def count_descriptors(words: Sequence[str]) -> int:
    """Count the nationalities and occupations that precede a person's name of several words.

    Args:
        words: The lowercase words of a capitalized phrase, such as "Kenyan Hydrologist Ana Ruiz".
    """
    count = 0
    for word, following in pairwise(words[:-1]):
        is_given_name = word in MALE_NAMES or word in FEMALE_NAMES
        precedes_given_name = following in MALE_NAMES or following in FEMALE_NAMES
        is_agent_noun = len(word) > 5 and word.endswith(("er", "or", "ist", "ian"))
        is_nationality = word.removesuffix("-born").rpartition("-")[2] in NATIONALITIES
        if not (
            is_nationality
            or is_occupation(word)
            or (is_agent_noun and precedes_given_name and not is_given_name)
        ):
            break
        count += 1
    remainder = words[count:]
    return (
        count
        if count
        and ORGANIZATION_WORDS.isdisjoint(remainder)
        and OTHER_NAME_WORDS.isdisjoint(remainder)
        else 0
    )


def is_occupation(word: str) -> bool:
    """Return whether `word` is in `OCCUPATIONS`, or has a suffix as "hydrologist" has."""
    return word in OCCUPATIONS or word.endswith(_OCCUPATION_SUFFIXES)
