# CoNLL04's relations, for benchmarks/labeling.py. The templates were chosen on the validation split.
relations:
  Kill:
    subject: person
    object: person
    templates: ["{subject} killed {object}.", "{subject} is the assassin of {object}."]
  Live_In:
    subject: person
    object: location
    templates: ["{subject} is from {object}."]
  Located_In: {subject: location, object: location}
  OrgBased_In: {subject: organization, object: location}
  Work_For: {subject: person, object: organization}
