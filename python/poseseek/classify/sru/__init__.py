"""SRU-HOS-NET. docs/sru-hos.md describes the network."""
