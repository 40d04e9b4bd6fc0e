# Most of the scripts need SDC's $populate and $extract, and Aidbox's own form of resources.
title: Beda EMR
fhirVersion: "4.0"
recognise:
  urlPrefixes: [https://beda.software/TestScript/]
