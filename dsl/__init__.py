"""The language: grammar, syntax tree, vocabularies, checks, formatter, compiler and VM."""
