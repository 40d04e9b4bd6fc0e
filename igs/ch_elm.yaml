# The scripts call the server's own $validate, so they pass only where the guide's profiles are installed.
title: CH ELM
fhirVersion: "4.0"
recognise:
  urlPrefixes: [http://fhir.ch/ig/ch-elm/TestScript/]
