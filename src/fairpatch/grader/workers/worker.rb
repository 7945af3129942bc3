# Calls a Ruby probe's methods beside the submission, as its user. ../words.py has the protocol.
#
# The project's own Ruby runs this, so it keeps to Ruby 2.3. It requires nothing: the project may be that library.

module ProbeWorker
  PROBE = File.join(__dir__, "@PROBE@")

  class << self
    def serve
      requests, replies = ARGV.slice!(0, 2).map { |number| IO.for_fd(Integer(number)) }
      [requests, replies].each { |line| line.close_on_exec = line.sync = true }
      load PROBE
      requests.each_line("\n") { |line| replies.write(answer(*read(line.split(" "))) + "\n") }
    end

    private

    def read(words)
      kind, rest = words.shift.unpack("aa*")
      case kind
      when "i" then Integer(rest)
      when "d" then [rest].pack("H*").unpack("G").first
      when "s" then [rest].pack("H*").force_encoding("UTF-8")
      when "b" then [rest].pack("H*")
      when "l" then Array.new(Integer(rest)) { read(words) }
      when "m" then Array.new(Integer(rest)) { [read(words), read(words)] }.to_h
      else { "n" => nil, "t" => true, "f" => false }[kind]
      end
    end

    def spell(value)
      case value
      when nil, true, false then value.inspect[0]
      when Integer then "i#{value}"
      when Float then "d" + [value].pack("G").unpack("H*").first
      when String, Symbol then "s" + value.to_s.unpack("H*").first
      when Array then ["l#{value.size}", *value.map { |item| spell(item) }].join(" ")
      when Hash then ["m#{value.size}", *value.flatten.map { |item| spell(item) }].join(" ")
      else raise TypeError, "a #{value.class} cannot cross between a test and a probe; use plain data"
      end
    end

    def reply(kind, name, message)
      "#{kind} #{spell(name)} #{spell(message)}"
    end

    def answer(name = nil, args = nil)
      return "value n" unless name

      main = TOPLEVEL_BINDING.receiver
      unless main.respond_to?(name, true) && Array(main.method(name).source_location).first == PROBE
        return reply("fault", "load", "@PROBE@ has no function #{name}")
      end
      keep_from_the_project(main, name)
      args ? call(main.method(name), args) : "value n"
    end

    # A top-level method is every object's, so a probe's `format` would hide Ruby's own from the project.
    def keep_from_the_project(main, name)
      function = main.method(name)
      return unless function.owner == Object && function.super_method

      main.define_singleton_method(name, function)
      Object.send(:remove_method, name)
    end

    def call(function, args)
      begin
        value = function.call(*args)
      rescue Exception => error
        return raised(error)
      end
      "value #{spell(value)}"
    rescue TypeError, SystemStackError => error
      reply("fault", "unreadable", error.message)
    end

    def raised(error)
      return reply("fault", "limit", "it ran out of memory") if error.is_a?(NoMemoryError)

      # What a `require` inside a call raises is no answer to the call, nor are arguments that the probe does not take.
      frames = Array(error.backtrace).take_while { |frame| !frame.start_with?(__FILE__) }
      unloadable = error.is_a?(ScriptError) && frames.any? { |frame| frame =~ /[`'#]require(_relative)?'/ }
      loading = unloadable || frames.any? { |frame| frame.include?("<top (required)>") }
      if loading || (frames.size == 1 && error.message.start_with?("wrong number of arguments"))
        return reply("fault", "load", "#{error.class}: #{error.message}")
      end
      reply("raised", error.class.ancestors.grep(Class).map { |type| type.to_s.split("::").last }.join("\n"), error.message)
    end
  end
end

ProbeWorker.serve
