"""The steps that keep the books. The commands, the units and the DAGs all walk these."""
