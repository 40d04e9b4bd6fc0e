# The standard elements. Assay's short keys are added, from igs/assay, to each definition that has a `$comment`.
$schema: http://json-schema.org/draft-07/schema#
title: A TestScript in Assay's short form
$comment: TestScript
type: object
required: [resourceType]
properties:
  resourceType: {const: TestScript}
  id: &text {type: [string, number, boolean]}
  url: *text
  name: *text
  title: {<<: *text, description: What the reports call the script.}
  description: *text
  status: {enum: [draft, active, retired, unknown]}
  contained: {description: "Resources that fixtures name as `#id`.", type: [array, object]}
  profile: {description: "Profiles for `validateProfileId`, each with an `id` and a `reference`.", type: [array, object]}
  destination: {description: "The servers, if there are several, each with an `index`.", type: [array, object]}
  origin: {$ref: "#/definitions/origins"}
  fixture: {$ref: "#/definitions/fixtures"}
  variable: {$ref: "#/definitions/variables"}
  setup: {$ref: "#/definitions/section"}
  test: {$ref: "#/definitions/tests"}
  teardown: {$ref: "#/definitions/section"}
  common: {description: "Blocks of actions to use in several places, each with a `key`.", type: [array, object]}
definitions:
  origins: {if: {type: array}, then: {items: {$ref: "#/definitions/origin"}}, else: {$ref: "#/definitions/origin"}}
  fixtures: {if: {type: array}, then: {items: {$ref: "#/definitions/fixture"}}, else: {$ref: "#/definitions/fixture"}}
  variables: {if: {type: array}, then: {items: {$ref: "#/definitions/variable"}}, else: {$ref: "#/definitions/variable"}}
  tests: {if: {type: array}, then: {items: {$ref: "#/definitions/test"}}, else: {$ref: "#/definitions/test"}}
  actions: {if: {type: array}, then: {items: {$ref: "#/definitions/action"}}, else: {$ref: "#/definitions/action"}}
  fixture:
    <<: &element
      type: object
      additionalProperties: false
      patternProperties: {"^(_.*|id|extension|modifierExtension|fhir_comments)$": true}
    properties:
      id: {<<: *text, description: "The name by which `sourceId`, `targetId` and `%name` know it."}
      resource: {description: "A file, `Type/id` or `#id`.", type: [string, object]}
      autocreate: &flag {type: boolean}
      autodelete: *flag
      expression: {description: Narrows the fixture to one of its elements., type: [string, object]}
      description: *text
  origin:
    <<: *element
    $comment: TestScript.origin
    description: A client. Operations name it by its `index`.
    properties:
      index: {type: integer, minimum: 1}
      profile: {type: [string, object]}
      url: *text
  variable:
    <<: *element
    $comment: TestScript.variable
    required: [name]
    properties:
      name: {<<: *text, description: "It is used as `${name}`, or as `%name` in FHIRPath."}
      defaultValue: *text
      expression: &expression {description: FHIRPath., type: [string, boolean, object]}
      path: &path {description: XPath or JSONPath., type: string}
      headerField: &header {description: The name of a header., type: string}
      sourceId: &source {<<: *text, description: "A fixture, `requestId` or `responseId`. By default, the last response."}
      description: *text
      hint: {<<: *text, description: What the user is to give.}
  section:
    <<: *element
    properties: &section
      name: *text
      description: *text
      metadata: {type: object}
      action: {$ref: "#/definitions/actions"}
  test:
    <<: *element
    $comment: TestScript.test
    properties: *section
  action:
    <<: *element
    properties:
      operation: {$ref: "#/definitions/operation"}
      assert: {$ref: "#/definitions/assert"}
      common: {description: "Runs the block that `keyRef` names.", type: object}
  operation:
    <<: *element
    $comment: TestScript.setup.action.operation
    properties:
      type:
        description: What to do. Any other code needs a `method`, and `$name` is an operation.
        anyOf:
          # Assay's own codes are added to this list.
          - enum: [read, vread, search, search-system, search-compartment, history, history-instance, history-type,
              history-system, create, update, updateCreate, patch, delete, transaction, batch, capabilities,
              operation, validate, everything, get, post, put, head, options, stub, purge]
          - type: [string, object]
      resource: {description: The resource type., type: string}
      params: {<<: *text, description: "What follows the type: `/id` or `?query`."}
      url: {description: "The whole address, or what follows the server's base.", type: string}
      targetId: {<<: *text, description: The fixture or response that names the resource.}
      sourceId: {<<: *text, description: The fixture or exchange to send.}
      requestId: {<<: *text, description: Keeps the request under this name.}
      responseId: {<<: *text, description: Keeps the response under this name.}
      requestHeader: {description: "A map of headers, or a list of `field` and `value`.", type: [object, array]}
      accept: &format {anyOf: [{enum: [json, xml, ttl, none]}, {type: string}]}
      contentType: *format
      method: &method {anyOf: [{enum: [get, head, post, put, patch, delete, options]}, {type: string}]}
      encodeRequestUrl: *flag
      destination: &index {type: integer, minimum: 1}
      origin: *index
      label: *text
      description: *text
  assert:
    <<: *element
    $comment: TestScript.setup.action.assert
    properties:
      responseCode: {description: "A status, or several with commas between them.", type: [integer, string]}
      response:
        anyOf:
          - enum: [okay, created, noContent, notModified, bad, forbidden, notFound, methodNotAllowed, conflict, gone,
              preconditionFailed, unprocessable]
          - type: string
      expression: *expression
      path: *path
      headerField: *header
      resource: {description: The type of the body., type: string}
      contentType: *format
      operator:
        anyOf:
          - enum: [equals, notEquals, in, notIn, greaterThan, lessThan, empty, notEmpty, contains, notContains, exists,
              notExists, eval, manualEval, "=", "!=", "<", "<=", ">", ">=", like, present, matches, notMatches, inTable,
              notInTable, greaterOrEqual, lessOrEqual, regex, matching regex, in table]
          - {type: string, pattern: "^(is|not)( |$)"}
      value: {<<: *text, description: What to compare with.}
      minimumId: {<<: *text, description: "A fixture or exchange, all of which the body must hold."}
      validateProfileId: {description: A profile's id or canonical URL., type: string}
      compareToSourceId: *text
      compareToSourceExpression: *expression
      compareToSourcePath: *path
      navigationLinks: *flag
      requestMethod: *method
      requestURL: {type: string}
      sourceId: *source
      direction: {enum: [request, response]}
      warningOnly: {<<: *flag, description: Makes a failure a warning.}
      stopTestOnFail: {<<: *flag, description: "If false, the test goes on after a failure."}
      defaultManualCompletion: {enum: [pass, fail, skip, stop]}
      requirement: {description: Links to the clauses that it checks., type: [string, array, object]}
      label: *text
      description: *text
