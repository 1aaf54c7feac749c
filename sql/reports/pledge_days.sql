-- One row per line of on-site work, with the pledge that it counts toward. A pledge names a VO or a project.
-- No job counts twice, so one whose VO has a pledge counts toward that alone.
select
    day_lines.*,
    case
        when exists (
            select 1 from pledges
            where
                lower(pledges.vo) = lower(day_lines.vo)
                and day between valid_from and valid_to
                and hepspec > 0
        ) then lower(vo)
        else lower(project)
    end as pledge_name
from day_lines
where not is_offsite
