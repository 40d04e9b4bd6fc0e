title: AT Core (R4)
fhirVersion: "4.0"
recognise:
  urlPrefixes:
    - https://fhir.hl7.at/core/r4/TestScript/
    - http://hl7.at/fhir/HL7ATCoreProfiles/4.0.1/TestScript/
