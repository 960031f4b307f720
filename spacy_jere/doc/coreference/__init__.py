"""Coreference: the named entities that pronouns, descriptions and list items refer to."""
