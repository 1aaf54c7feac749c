-- One row per ad of a sighted job of the slice, or of a CE job that it may be joined to.
-- feeds: related_ads
select * from slice_ads
union all by name
select * from ce_ads
