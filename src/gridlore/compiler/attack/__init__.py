"""Reading MITRE ATT&CK releases: ICS, Enterprise and Mobile, as STIX 2.0 or 2.1."""

from gridlore.compiler.attack.reader import creation_dates, passages, read

__all__ = ["creation_dates", "passages", "read"]
