- id: apivow-check
  name: apivow check
  description: Refuses a change to spec/ that breaks a released major.
  entry: apivow check
  language: python
  pass_filenames: false
  always_run: true # A filter on files would miss a deleted one.
