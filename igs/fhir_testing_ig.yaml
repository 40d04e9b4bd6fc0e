# The scripts are R6 documents; the data that they send is the same in every version that Assay reads.
title: FHIR Testing IG
recognise:
  # The other scripts share their ids with the examples of the core specification.
  ids: [testscript-example-readcommon, testscript-example-effective-period]
