"""Voice calls and speech. A call is started (`calls`), stored (`windows`) and fed (`attendant`)."""
