-- One row per job whose witnesses must be weighed. Most jobs need none of that.
select ad_hash from final_ads where not is_unanimous or flag_text != ''
