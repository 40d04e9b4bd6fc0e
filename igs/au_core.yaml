title: AU Core
fhirVersion: "4.0"
packages: ["hl7.fhir.au.core#2.0.0"]
recognise:
  urlPrefixes: [http://fhirfrog.org/fhir/au-core-tests/TestScript/]
