"""One reader for each type of file. A family shares its code in its own folder."""
