# Adds to `fuzzers`: 'NAME': {'sources': files(...), 'dependencies': [...]}.
