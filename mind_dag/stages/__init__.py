"""Tables in, tables out: ingest, timeline, extract, memory, search and render, in this order."""
