prompt: Write an invitation to a meeting or event.
rubric:
  - {id: gives-time, judge: Says at what time of day it starts.}
  - {id: gives-place, judge: Says where it takes place.}
  - {id: asks-reply, judge: Asks the reader to reply.}
