"""knownfix"""
