-- One row per source that is a CE or was one, with the name that its jobs are shown under.
-- changes: every day
-- unique: source
select source, ce
from known_ces
