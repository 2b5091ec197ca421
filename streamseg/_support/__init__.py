"""Small parts that belong to no stage: compiling, queues and numerics."""
