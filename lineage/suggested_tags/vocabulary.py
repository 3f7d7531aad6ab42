"""The words by which a name or a comment tells of personal data.

They are English, German, French, Spanish, Italian, Portuguese, Dutch, Polish and Scandinavian, in lower case and
without accents. A term of several words is written as one, and matches however its words are separated.
"""

from enum import StrEnum
from typing import NamedTuple


class Category(StrEnum):
    NAME = "name"
    EMAIL = "email"
    PHONE = "phone"
    ADDRESS = "address"
    BIRTH = "birth"
    GOVERNMENT_ID = "government_id"
    FINANCIAL = "financial"
    ONLINE_ID = "online_id"
    CREDENTIAL = "credential"
    LOCATION = "location"
    DEMOGRAPHIC = "demographic"
    HEALTH = "health"
    OTHER = "other"


class Term(NamedTuple):
    category: Category
    meaning: str
    confidence: float
    """With nothing around it. Below `personal_data.ENOUGH`, it needs a person in the name or in the table's."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TERMS = {
    (Category.NAME, "a person's name"): {
        0.95: """
            firstname lastname surname forename givenname familyname middlename maidenname fname lname firstnm lastnm
            frstnm lstnm namefirst namelast namemiddle vorname nachname familienname geburtsname prenom nomdefamille
            nomfamille apellido apellidos cognome sobrenome apelido voornaam achternaam imie nazwisko fornamn efternamn
            fornavn etternavn efternavn etunimi sukunimi nombrecompleto nomecompleto nomcomplet
        """,
        0.75: """
            fullname fullnm nickname middleinitial mname cardholder nameoncard accountholder kontoinhaber nextofkin
            contactperson forenames firstnames givennames middlenames
        """,
        0.3: "name nm nom nombre nome naam namn navn initials displayname legalname preferredname",
    },
    (Category.EMAIL, "an e-mail address"): {
        0.9: """
            email emails emailaddress emailaddr emailid mailaddress mailaddr mailadresse emailadres courriel adressemail
            correo correoelectronico postaelettronica epost eposta sahkoposti
        """,
        0.7: "mail eml",
    },
    (Category.PHONE, "a phone number"): {
        0.9: """
            phone phones telephone cellphone mobilephone msisdn telefon telefono telefone telefoon telefonnummer
            rufnummer handynummer mobilnummer phonenumber mobilenumber mobileno mobno cellnumber cellno contactnumber
            contactno phno phnum telno celular cellulare puhelin landline
        """,
        0.65: "tel phn tlf telf mobile mobil movil handy fax gsm whatsapp",
        0.3: "cell mob ph portable",
    },
    (Category.ADDRESS, "a postal address"): {
        0.85: """
            homeaddress streetaddress addressline addrline postaladdress mailingaddress billingaddress shippingaddress
            deliveryaddress residentialaddress anschrift adressepostale wohnort domicilio lieferadresse rechnungsadresse
            woonplaats
        """,
        0.65: """
            address addresses addr adresse adres adress direccion indirizzo endereco morada street streetname strasse
            straat rue calle ulica housenumber houseno hausnummer hausnr huisnummer postcode postalcode zipcode zip plz
            postleitzahl codepostal codigopostal codicepostale kodpocztowy postnummer cep eircode
        """,
        0.3: "city town ort stadt ville ciudad citta cidade miasto apartment",
    },
    (Category.BIRTH, "a date or place of birth, or an age"): {
        0.95: """
            dob dateofbirth birthdate birthdt birthday datebirth yearofbirth birthyear birthmonth placeofbirth
            birthplace countryofbirth geburtsdatum gebdatum gebdat geburtstag geburtsort geburtsjahr datedenaissance
            datenaissance fechanacimiento fechadenacimiento fechanac datanascita datadinascita datanascimento
            datadenascimento geboortedatum dataurodzenia fodelsedatum fodselsdato syntymaaika
        """,
        0.7: "birth brth bday bdate born yob naissance nacimiento nascita nascimento dateofdeath deathdate",
        0.4: "age alter edad idade leeftijd wiek",
    },
    (Category.GOVERNMENT_ID, "an official identifier of a person"): {
        0.95: """
            ssn socialsecurity socialsecuritynumber socsec nationalid nationalidentity nationalinsurance natid nino
            ninumber nhsnumber nhsno passport passportid driverslicense driverlicense driverslicence drivinglicence
            drivinglicense driverlicence steuerid steuernummer sozialversicherungsnummer svnummer ausweisnummer
            personalausweis reisepass passeport securitesociale numsecu pasaporte passaporto passaporte codicefiscale
            paspoort burgerservicenummer pesel personnummer fodselsnummer henkilotunnus aadhaar aadhar
        """,
        0.7: """
            taxid taxnumber taxpayerid itin nin nir dni nie nif cpf curp bsn cpr ppsn idcard idnumber identitycard
            governmentid licenseplate licenceplate numberplate kennzeichen immatriculation kenteken
        """,
        0.3: "tin sin licensenumber licencenumber vin",
    },
    (Category.FINANCIAL, "a bank account or a payment card"): {
        0.95: "iban creditcardnumber cardnumber cardno cardnum ccnumber ccnum ccno cvv cvc kreditkartennummer",
        0.75: """
            creditcard debitcard cardlast bankaccount bankacct sortcode routingnumber kontonummer kreditkarte
            numerocarte cartebancaire numerotarjeta tarjetacredito cuentabancaria cartadicredito rekeningnummer
        """,
        0.55: "accountnumber accountno acctno acctnum pan",
    },
    (Category.FINANCIAL, "a person's income or credit"): {
        0.7: "salary gehalt salaire salario sueldo stipendio salaris creditscore householdincome",
        0.3: "income wage einkommen",
    },
    (Category.ONLINE_ID, "an IP address or a device's identifier"): {
        0.8: """
            ip ipv ipaddress ipaddr ipadresse adresseip remoteaddr macaddress macaddr imei imsi idfa gaid advertisingid
        """,
        0.55: "deviceid cookieid",
    },
    (Category.ONLINE_ID, "a user name"): {
        0.7: "username loginname screenname benutzername gebruikersnaam nomutilisateur",
        0.4: "login loginid",
    },
    (Category.CREDENTIAL, "a password"): {
        0.85: "password passwd pwd passwort kennwort motdepasse contrasena senha wachtwoord haslo securityanswer",
    },
    (Category.LOCATION, "a person's position"): {
        0.3: "latitude longitude lat lon lng gps geolocation coordinates",
    },
    (Category.DEMOGRAPHIC, "a personal characteristic"): {
        0.8: """
            gender sex geschlecht sexe sexo sesso geslacht plec ethnicity ethnicgroup ethnicorigin religion konfession
            nationality citizenship staatsangehorigkeit staatsangehoerigkeit nationalite nacionalidad nazionalita
            nationaliteit maritalstatus familienstand estadocivil etatcivil statocivile sexualorientation sexuality
        """,
        0.4: "race",
    },
    (Category.HEALTH, "health data"): {
        0.75: """
            diagnosis diagnose diagnostico medicalrecord mrn medicalhistory medicalcondition bloodtype bloodgroup
            disability allergies allergy medication
        """,
    },
}
TERMS = {
    word: Term(*kind, confidence)
    for kind, levels in _TERMS.items()
    for confidence, text in levels.items()
    for word in text.split()
}

PEOPLE = _words("""
    customer cust cus client user usr person people pers individual employee emp staff worker member patient student
    pupil teacher contact owner tenant resident citizen applicant candidate driver passenger guest buyer payer payee
    recipient sender beneficiary holder policyholder insured claimant borrower subscriber visitor author actor manager
    spouse partner parent guardian mother father child children doctor physician lead prospect player rider donor voter
    shopper traveller traveler officer caller personal home emergency billing bill shipping ship delivery mailing kunde
    kunden mitarbeiter benutzer nutzer personen patienten ansprechpartner utilisateur employe salarie personne cliente
    clienti usuario empleado persona paciente utente dipendente pessoa funcionario klant klanten medewerker gebruiker
    reviewer attendee participant guarantor consumer klient klienta pracownik kund
""")
"""Whose data it is. Billing and delivery details count as a person's."""

THINGS = _words("""
    product prod item sku brand category company org organisation organization business corporate store shop branch
    warehouse office site plant factory facility supplier vendor merchant manufacturer carrier airline airport station
    hotel restaurant venue school hospital bank department dept team group role plan campaign promotion promo event file
    table column field database schema bucket job task app application service server host cluster node gateway subnet
    network domain page web country region state county district currency language model segment tier course project
    policy contract wallet memory pet animal film movie track album game support helpdesk channel queue firm shipper
    agency firma unternehmen produkt artikel filiale lager produit societe entreprise magasin producto empresa tienda
    prodotto azienda negozio produto loja bedrijf winkel
""")
"""What has a name, an address or a phone, and is not a person."""

FACTS_BEFORE = _words("""
    is has have was can should allow allows use uses send sent receive accepts opt valid invalid verified missing count
    cnt total sum avg average mean median min max pct percent distinct n ist hat est tiene anzahl nb
""")
"""Before a term, these make the column a fact about the data: `is_phone_verified`."""

FACTS_AFTER = _words("""
    count cnt total sum avg average mean median rate ratio pct percent share score rank flag flg ind indicator yn
    verified verification valid validated validation invalid confirmed confirmation enabled disabled required present
    provided exists missing known match matched sent open opened opens click clicked clicks bounce bounced delivered opt
    optin optout consent subscribed subscription preference preferences pref permission allowed marketing notification
    notifications type kind status state category class format length len size version source provider carrier domain
    template subject body campaign promotion promo price cost fee channel frequency model brand os app platform sales id
    key sk fk uuid guid date dt time ts timestamp at updated changed created modified expiry expires expiration reset
    attempts error errors reason country region band range bucket group limit file path url archive call calls duration
    usage plan service days seconds typ art anzahl datum tipo
""")
"""After a term, these do: `email_sent_count`, `address_id`."""

NEUTRAL = _words("""
    number num no nr nbr nummer numero code cd value val txt text str string raw clean cleaned norm normalised
    normalized std lower upper trimmed hash hashed sha md enc encrypted masked old new prev previous current cur curr
    primary secondary alt alternate alternative main other work private first last full line list json details detail
    info data address addr adresse digits suffix day month year years one two three plus original orig src source target
    to from by cc bcc reply remote annual monthly yearly base gross net amount amt of the a an s de del der des di da do
    du la le el van casa privat pro paterno materno dim raw stg staging tbl master profile snapshot history hist latest
    all export extract csv parquet v
""")
"""These leave the meaning as it is: `phone_number_raw`."""

UNRELATED = _words("""
    microphone headphone headphones earphone iphone smartphone phoneme phonetic saxophone voicemail gzip unzip postage
    addressable addressed streetlight wallstreet filename hostname pathname classname rebirth login order account
    payment transaction session
""")
"""Words that contain a term, and common ones that help to split a name which is written without separators."""

ACTIVITIES = _words("event page web app application campaign policy contract support session service game job task")
"""Things whose tables often hold the details of the people who take part."""
