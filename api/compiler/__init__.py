"""From a module to compiled code: the options, the pipeline and the driver that runs it."""
