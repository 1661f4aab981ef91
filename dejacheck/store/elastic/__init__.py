"""The store on Elasticsearch 8 or 9."""
