"""The stored form of an executable: a portable artifact and the options to compile it with."""
