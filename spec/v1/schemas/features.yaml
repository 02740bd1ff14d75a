Features:
  type: object
  required: [ok, model, voice, speech, skills, gateway, missing]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    model: {type: boolean, description: Turns have a model.}
    voice: {type: boolean, description: Calls have a provider.}
    speech: {type: boolean, description: "`/tts` and `/stt` both have a provider and a model."}
    skills: {type: boolean, description: At least one skill server is named.}
    gateway:
      type: object
      description: For each provider, whether the model gateway has an upstream.
      required: [openai, anthropic, gemini]
      properties:
        openai: {type: boolean}
        anthropic: {type: boolean}
        gemini: {type: boolean}
    missing:
      type: object
      description: For each part that is off, the names of the settings that would turn it on.
      additionalProperties: {type: string}
      examples: [{model: COMPANION_MODEL_URL and COMPANION_MODEL}]
