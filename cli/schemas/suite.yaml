$schema: http://json-schema.org/draft-07/schema#
title: An Assay suite's manifest
type: object
additionalProperties: false
properties:
  title: {type: string}
  fhirVersion:
    description: The scripts are skipped on a server of another version.
    enum: ["3.0", "4.0", "4.3", "5.0", 3.0, 4.0, 4.3, 5.0]
  packages:
    <<: &texts {type: [string, array], items: {type: string}}
    description: "Paths from the manifest, or id#version."
  recognise:
    description: The scripts that a shipped manifest knows.
    type: object
    additionalProperties: false
    properties: {urlPrefixes: *texts, ids: *texts}
  scripts:
    description: "Patterns for a script's path, file name, id or title."
    type: object
    additionalProperties: false
    properties: {include: *texts, exclude: *texts, order: *texts, alone: *texts}
  variables:
    <<: &values {type: object, additionalProperties: {type: [string, number, boolean]}}
    description: Values for scripts' variables.
  adapt:
    description: Changes to how scripts run. Every report lists them.
    type: array
    items:
      type: object
      additionalProperties: false
      properties:
        scripts: *texts
        rewriteUrls: *values
        encodeUrls: {type: boolean}
        supplyBodies: {type: boolean}
        headers: *values
        rewriteIds: {type: boolean}
        lenientNavigationLinks: {type: boolean}
        preload:
          type: object
          additionalProperties: false
          required: [bundle]
          properties: {bundle: {type: string}, variables: *values}
  terminologyServer: {description: "The one that the suite means. It is asked once the user allows its host.", type: string}
  repeat: {description: How many times the suite runs., type: integer, minimum: 1, maximum: 1000}
  instantiate: {description: Each repetition gets new generated values., type: boolean}
  probability: {description: "The share of its repetitions that run, as in 50%.", type: [string, number]}
  waitBefore: {description: "A pause before each repetition, as in 2s.", type: string}
  waitAfter: {description: "A pause after each repetition, as in 2s.", type: string}
  disabled: {description: All its scripts are omitted., type: boolean}
  rules:
    description: What is checked in place of another engine's rules, by a rule's id or its file's name.
    type: object
    additionalProperties: {type: [string, object, array]}
  silence:
    description: Validation findings that the suite accepts.
    type: array
    items:
      type: object
      additionalProperties: false
      required: [code, reason]
      properties: {code: {type: string}, path: {type: string}, reason: {type: string}}
