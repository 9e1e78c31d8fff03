description: The gift message fills as the call's arguments stream in. Nothing else puts it on the page.
steps:
  - user: Write a gift message for the lamp.
  - call: write_gift_message
    args: { message: 'Happy birthday! May every "one more chapter" be well lit, and every late night a little warmer.' }
    result: written
  - see:
      selector: "#gift-message"
      text: Happy birthday! May every "one more chapter" be well lit, and every late night a little warmer.
  - say: Your gift message is ready.
