"""Setting up, checking, exporting, importing, purging and uninstalling."""
