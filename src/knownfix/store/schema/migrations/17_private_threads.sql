-- Every lookup asks which threads are private, and mostly none is.
CREATE INDEX private_threads ON threads (id) WHERE private;
