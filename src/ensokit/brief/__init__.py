"""The brief: one printed page that an agency can sign and send out, in its own language."""
