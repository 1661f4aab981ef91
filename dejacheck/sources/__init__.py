"""Files, pages and feeds to records, and all fetching."""
