title: knownfix
