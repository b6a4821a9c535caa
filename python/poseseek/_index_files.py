"""The files that make a folder an index. The command line looks for them without importing it."""

CATALOGUE = "poseseek-index.sqlite"
# In the folder of shards, the file from which a lost catalogue is rebuilt.
JOURNAL = "journal"
