"""What every other package builds on: the bindings, types, builders, views and patterns."""
