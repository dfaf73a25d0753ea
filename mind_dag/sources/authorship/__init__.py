"""Who wrote this? Decided here for every reader, judge and miner: of a file, of an event, and of words in a turn."""
