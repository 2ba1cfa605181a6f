"""From a path to a plan: choosing a format, and what the layouts of formats share."""
