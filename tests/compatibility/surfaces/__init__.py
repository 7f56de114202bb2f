"""Each module reads the facts of one interface from the thing itself."""
