"""These files decide what travels between student, supervisor and examiner."""
