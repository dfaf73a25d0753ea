"""What can be observed in the commands that agents ran."""
