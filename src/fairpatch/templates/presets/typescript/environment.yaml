extends: javascript
