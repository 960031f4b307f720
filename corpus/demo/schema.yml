# The demo's relations, for `spacy-jere label` and `spacy-jere train --schema`.
entities:
  work: {description: the title of a book or other written work}
relations:
  born_in: {subject: person, object: location}
  lives_in: {subject: person, object: location}
  works_for: {subject: person, object: organization}
  founded: {subject: person, object: organization}
  studied_at: {subject: person, object: organization}
  located_in: {subject: [organization, location], object: location}
  wrote: {subject: person, object: work}
