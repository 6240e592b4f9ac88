"""The one way out to the network: polite, patient, and careful with keys."""
