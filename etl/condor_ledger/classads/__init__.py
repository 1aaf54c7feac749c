"""ClassAd text in any format, turned into Arrow tables."""
