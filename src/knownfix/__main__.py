"""`python -m knownfix` is the `knownfix` command."""

from knownfix.cli import main

main()
