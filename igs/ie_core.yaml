title: IE Core
fhirVersion: "4.0"
recognise:
  urlPrefixes: [https://hl7-ie.github.io/ie-core/fhir/ie/core/TestScript/]
