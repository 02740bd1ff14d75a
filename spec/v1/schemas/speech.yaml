SpeechRequest:
  type: object
  required: [text]
  properties:
    text: {type: string, minLength: 1, maxLength: 4096}
    voice: {type: string, minLength: 1, maxLength: 128, description: In place of the server's own.}
    format: {type: string, enum: [mp3, opus, aac, flac, wav, pcm], default: mp3}
    speed: {type: number, minimum: 0.25, maximum: 4}
Audio:
  type: string
  format: binary
Recording:
  type: object
  required: [file]
  properties:
    file: {$ref: "#/Audio"}
Transcript:
  type: object
  required: [ok, text]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    text: {type: string}
