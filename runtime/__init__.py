"""Running compiled code: the engine, the thread pool, buffers and argument checks."""
