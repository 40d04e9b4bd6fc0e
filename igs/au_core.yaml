title: AU Core
fhirVersion: "4.0"
recognise:
  urlPrefixes: [http://fhirfrog.org/fhir/au-core-tests/TestScript/]
